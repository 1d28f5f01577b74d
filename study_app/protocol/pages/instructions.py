"""The researcher's instructions."""

from study_app.protocol.pages.page import PageKind
from study_app.protocol.steps import Step


class InstructionsPage(PageKind):
    template = "instructions.html"
    label = "Instructions"
    is_outcome = False

    def name(self, step: Step) -> str:
        return self.label
