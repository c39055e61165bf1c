from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.search.periods import named_periods

NOW = datetime(2024, 3, 6, 12, tzinfo=UTC)  # A Wednesday.

READINGS = {
    "2023-05-08 2023-05-08": [
        "on 8 May, 2023", "May 8th 2023", "the 8th of May 2023", "2023-05-08T10:00:00Z", "2023/5/8", "8-May-2023",
        "ngày 8 tháng 5 năm 2023", "ngay 8 thang 5 nam 2023", "2023年5月8日", "二〇二三年五月八日", "2023년 5월 8일",
    ],
    "2023-12-25 2023-12-25": ["25/12/2023", "12/25/2023", "25.12.2023", "2023年十二月二十五号"],
    "2023-05-01 2023-05-31": ["in May 2023", "May, 2023", "2023-05", "5/2023", "tháng 5/2023", "2023年5月"],
    "2023-01-01 2023-12-31": ["in 2023?", "năm 2023", "在2023年", "last year", "năm ngoái", "去年", "1 year ago"],
    "2024-03-05 2024-03-05": ["yesterday", "hôm qua", "他昨天说了什么"],
    "2024-03-04 2024-03-04": ["the day before yesterday", "2 days ago", "2 ngày trước", "2天前"],
    "2024-02-26 2024-03-03": ["last week", "tuần trước", "上周"],
    "2024-02-01 2024-02-29": ["last month", "tháng trước", "上个月", "Feb 2024"],
    "2023-12-01 2023-12-31": ["3 months ago", "3个月前", "tháng mười hai năm 2023"],
}  # fmt: skip


def read(query):
    return [f"{period.first} {period.last}" for period in named_periods(query, NOW)]


@pytest.mark.parametrize(("query", "days"), [(query, days) for days, queries in READINGS.items() for query in queries])
def test_a_period_is_read_in_any_of_its_forms(query, days):
    assert read(query) == [days]


@pytest.mark.parametrize(
    "query",
    [
        "What may Lan like?", "They march on", "Ask Jan", "INV-2041", "order 20235", "$2000", "2000.50", "31 June 2023",
        "2023-13-45", "tháng sau", "đội thắng 3 trận", "the last week of term", "客户要求退款", "",
    ],
)  # fmt: skip
def test_look_alikes_name_no_period(query):
    assert read(query) == []


def test_a_date_that_reads_both_ways_names_both_days():
    assert read("3/4/2023") == ["2023-04-03 2023-04-03", "2023-03-04 2023-03-04"]


def test_several_periods_are_all_named():
    assert len(read("between 3 June 2023 and July 2023")) == 2


@pytest.mark.parametrize("query", ["in December", "tháng 12", "12月", "on December 31", "ngày 31/12"])
def test_a_period_without_a_year_comes_round_every_year(query):
    (period,) = named_periods(query, NOW)
    assert period.covers(datetime(2019, 12, 31, tzinfo=UTC))
    assert period.covers(datetime(2023, 1, 3, tzinfo=UTC), days_after=3)
    assert not period.covers(datetime(2023, 1, 4, tzinfo=UTC), days_after=3)
    assert not period.covers(datetime(2023, 11, 30, tzinfo=UTC), days_after=3)


@given(st.lists(st.sampled_from([*"0123459 /-年月日十二〇前٣", "2023", "0000", "may ", "thang ", " years ago"])))
def test_any_jumble_gives_only_real_periods(pieces):
    assert all(period.first <= period.last for period in named_periods("".join(pieces), NOW))
