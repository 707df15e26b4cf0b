"""The column names that labs, crowd platforms and public data sets use."""

import re
from typing import Literal

from agelens.services.intake.text import clean, fold

Kind = Literal["ratings", "metadata"]


def _ranks(*ranks: str) -> list[set[str]]:
    return [set(rank.split()) for rank in ranks]


_IMAGE = _ranks(
    "image 画像",
    "filename file imagename imagefile imagefilename imagepath imageurl filepath img imgname "
    "photo photoname photofile picture ファイル名 画像名 写真",
    "path stimulus stim stimulusname imageid photoid face facename faceid item",
)

# For each role, names from the most to the least telling. The best rank present is taken.
ROLES: dict[Kind, dict[str, list[set[str]]]] = {
    "ratings": {
        "image": _IMAGE,
        "age": _ranks(
            "apparentage perceivedage estimatedage ratedage guessedage judgedage ageestimate "
            "agerating ageguess 見た目年齢 推定年齢 知覚年齢",
            "age ageyears rating estimate guess response answer 年齢",
            "label score value vote",
        ),
        "rater": _ranks(
            "rater raterid ratername 評定者 評価者",
            "worker workerid annotator annotatorid judge judgeid observer observerid assessor",
            "participant participantid prolificpid prolificid respondent respondentid 参加者",
            "subject subjectid user userid username pid",
        ),
        "rated_at": _ranks("ratedat"),
        "response_ms": _ranks("responsems", "rtms"),
        "position": _ranks("position"),
        "previous_image": _ranks("previousimage"),
        "repeat": _ranks("repeat"),
        "excluded": _ranks("excluded"),
    },
    "metadata": {
        "image": [*_IMAGE, *_ranks("name", "id")],
        "real_age": _ranks(
            "realage actualage trueage chronologicalage calendarage 実年齢", "age ageyears 年齢"
        ),
        "person": _ranks(
            "person personid identity 人物",
            "subject subjectid patient patientid participant participantid",
        ),
        "condition": _ranks("condition cond 条件"),
        "check_age": _ranks("checkage"),
    },
}

# Numbers that stand beside the raters in a wide table, and are nobody's ratings. Max and Min are
# not among them, being people's names too: `layout` asks about those.
_SUMMARY = re.compile(
    r"(mean|average|avg|median|sd|std|stdev|variance|sem|sum|total)(age|rating)?"
    r"|.*(mean|average|avg|median|std|stdev)|(age|rating)sd|平均|標準偏差"
)
_OTHER_FACT = re.compile(
    r"n|count|(n|num)(ratings|raters)|id|no|nr|index|unnamed\d+|row|order|trial(index|number)?"
    r"|block|session|rt|time|duration|confidence|(worker|rater|participant)(age|sex|gender)"
    r"|fold|split|set|group|sex|gender|notes?|comments?|remarks?|cilow|cihigh"
)
_NUMBERED_RATER = re.compile(
    r"(r|p|s|w|rater|worker|participant|annotator|judge|observer|subject|age|rating|評定者)?\d+"
    r"|(rater|judge|observer|annotator)[a-z]"
)
_KNOWN = {
    name for roles in ROLES.values() for ranks in roles.values() for rank in ranks for name in rank
}


def column_key(name: str) -> str:
    """Equal for "File Name", "file_name" and Mechanical Turk's "Input.filename"; drops units."""
    return re.sub(r"^(input|answer)\.|\(.*\)|\[.*\]|[\W_]", "", fold(clean(name)))


def role_candidates(kind: Kind, role: str, columns: list[str]) -> list[str]:
    """The columns with the most telling name for a role. More than one is ambiguous."""
    for rank in ROLES[kind][role]:
        if found := [column for column in columns if column_key(column) in rank]:
            return found
    return []


def could_name_a_rater(column: str) -> bool:
    key = column_key(column)
    return key not in _KNOWN and not _OTHER_FACT.fullmatch(key) and not is_summary(column)


def is_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(column_key(name)))


def is_numbered_rater(column: str) -> bool:
    return bool(_NUMBERED_RATER.fullmatch(column_key(column)))
