"""The current time. It stands still for a whole transaction, so that all its statements agree on what "now" is."""

import time
from typing import Annotated

from minidb.expressions.context import Context
from minidb.expressions.functions.datetime_arithmetic import IntervalValue
from minidb.expressions.functions.datetime_fields import Timestamp, Timestamptz, age, to_timestamp
from minidb.expressions.registry import Volatility, scalar_function, scalar_function_named
from minidb.types.calendar import DAY
from minidb.types.dates import DATE
from minidb.types.times import TIME


@scalar_function_named("now", "current_timestamp", "transaction_timestamp")
def now(*, context: Context) -> Timestamptz:
    return to_timestamp(context.transaction_start)


@scalar_function
def localtimestamp(*, context: Context) -> Timestamp:
    return now(context=context)


@scalar_function
def current_date(*, context: Context) -> Annotated[int, DATE]:
    return now(context=context) // DAY


@scalar_function
def localtime(*, context: Context) -> Annotated[int, TIME]:
    return now(context=context) % DAY


@scalar_function_named("clock_timestamp", volatility=Volatility.VOLATILE)
def clock_timestamp() -> Timestamptz:
    return to_timestamp(time.time())


@scalar_function_named("age")
def age_today(birth: Timestamp, *, context: Context) -> IntervalValue:
    return age(current_date(context=context) * DAY, birth)


@scalar_function_named("age")
def age_today_in_zone(birth: Timestamptz, *, context: Context) -> IntervalValue:
    return age_today(birth, context=context)
