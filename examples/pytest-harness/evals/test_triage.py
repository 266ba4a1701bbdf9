import pytest
from triage import triage

CASES = {
    "broken": ("Order A-1042 arrived broken. I want my money back.", "refund"),
    "late-parcel": ("Where is B-2210? It was due on Monday.", "delivery"),
    "opening-hours": ("Is your shop open on Sundays?", "other"),
}


@pytest.mark.parametrize(("message", "label"), CASES.values(), ids=list(CASES))
def test_triage(message: str, label: str) -> None:
    assert triage(message) == label
