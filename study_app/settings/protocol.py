"""What each participant does."""

from pydantic import Field

from trainer.options import Options
from trainer.options.arms import Pool


class ProtocolOptions(Options):
    """What each participant does. The defaults are the paper's study."""

    questions: int = Field(default=10, ge=1, le=100)
    """How many pages of questions each participant answers, unless their arm has a number of its own."""

    recommendations: int = Field(default=5, ge=1, le=50)
    """The length of each list. A participant gives feedback on this number of items for each list."""

    control: bool = True
    """Whether everybody also judges the control list, "gain", which ignores their answers."""

    long_tail: bool = True
    """Whether the lists hold only items of the long tail. If false, the most popular items can be recommended too."""

    attention_checks: int = Field(default=0, ge=0, le=5)
    """How many instructed-response checks to place among the pages. They reach neither the arms nor the tables."""

    survey_preset: bool = False
    """Add one question before and four after, on habits, effort, taste and discovery. They are model-written and
    unvalidated."""

    seed: int = Field(default=0, ge=0)
    """The seed for tuning and training. Allocation does not use it."""

    @property
    def pool(self) -> Pool:
        return "long_tail" if self.long_tail else "all"
