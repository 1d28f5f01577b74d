"""People who took part in the studies that this one was made from, known only by keyed hashes of their ids.

A study hashes ids with a key that derives from its secret. Of those who withdrew it has the hash alone, so a new study
hashes the old study's hashes once more, with its own key, and notes the older keys. Without the new study's secret,
the file cannot be tested against any id.
"""

import hmac
import json
from dataclasses import asdict, dataclass
from functools import lru_cache, reduce

from study_app.settings.recruitment import id_key
from study_app.storage import enrolment, receipts
from study_app.study.folder import Study

FILE = "earlier-participants.json"


@dataclass(frozen=True)
class EarlierStudy:
    platform: str  # another platform may give the same id to another person
    keys: list[str]  # from that study's key to the key of this one's parent
    hashes: list[str]


def id_hash(study: Study, recruitment_id: str) -> str:
    return _hashed(id_key(recruitment_id), _key(study))


def took_part(study: Study, recruitment_id: str) -> bool:
    recruitment = study.settings.recruitment
    return not recruitment.admit_earlier and any(
        reduce(_hashed, [*earlier.keys, _key(study)], id_key(recruitment_id)) in earlier.hashes
        for earlier in _read(study)
        if earlier.platform == recruitment.platform
    )


def carry_over(old: Study, new: Study) -> int:
    """Tell `new` who took part in `old` or in the studies before it, and return how many that is."""
    with old.database.snapshot() as connection:
        hashes = {id_hash(old, each.recruitment_id) for each in enrolment.everyone(connection) if each.recruitment_id}
        hashes |= receipts.all_id_hashes(connection)
    carried = [
        EarlierStudy(each.platform, [*each.keys, _key(old)], sorted(_hashed(one, _key(new)) for one in each.hashes))
        for each in (*_read(old), EarlierStudy(old.settings.recruitment.platform, [], list(hashes)))
        if each.hashes
    ]
    if carried:
        (new.folder / FILE).write_text(json.dumps([asdict(each) for each in carried]), encoding="utf-8")
    return sum(len(each.hashes) for each in carried)


@lru_cache(maxsize=1)
def _read(study: Study) -> list[EarlierStudy]:
    file = study.folder / FILE
    return [EarlierStudy(**each) for each in json.loads(file.read_bytes())] if file.exists() else []


def _key(study: Study) -> str:
    return study.key("recruitment ids")


def _hashed(text: str, key: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()[:32]
