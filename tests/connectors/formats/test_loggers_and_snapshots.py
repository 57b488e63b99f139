"""Made-up lists of latest values, and tables of instruments' loggers."""

import pytest

from supersite.connectors import catalogue
from tests.connectors.formats.test_evidence import clock
from tests.connectors.formats.test_logs_and_gaps import lengths, openaq

DAY = 1440


@pytest.mark.parametrize(
    ("minutes", "length"),
    [
        ([0, 200 * DAY + 300], 60),
        ([0, 420], 60),
        ([0, 3 * DAY, 6 * DAY, 9 * DAY - 60], DAY),
        ([0, DAY, 2 * DAY], DAY),
        ([0, 480, 960, 1440], 480),
    ],
)
def test_latest_values_do_not_last_from_one_to_the_next(read, minutes, length):
    assert set(lengths(read(openaq(minutes)))) == {length}


def test_bins_that_add_up_to_cn_hold_counts(read):
    text = "date,Air temperature [C°],Cn [P/cm3],0.1,0.3162,1.0\n" + "".join(
        f"2021-03-14 00:0{n}:00,21.5,60,30,20,10\n" for n in range(3)
    )
    data = read(text, kind="opc").observations
    assert (data.value("dndlogdp_100")[0], data.value("n_total")[0]) == (60, 60)
    assert data.value("temp")[0] == 21.5


def test_taiwans_psi_table(read):
    text = (
        "SiteName,County,PSI,MajorPollutant,Status,O3,PM2.5,PublishTime\n"
        "hill,x,60,懸浮微粒,普通,40,30,2015-03-14 14:00\n"
        "vale,x,20,,良好,20,9,2015-03-14 08:00\n"
    )
    data = read(text).stations["hill"]
    assert (clock(data.start), clock(data.end)) == (["2015-03-14 05:00"], ["2015-03-14 06:00"])
    assert (data.value("o3")[0], data.invalid.any()) == (40, False)


def test_a_stap_table(read):
    text = "datetimes,sample_press_mbar,sigmab,sigmag,sigmar,sigmab_smth\n" + "".join(
        f"{3700000000 + n},950,3,2,1,9\n" for n in range(3)
    )
    data = read(text).observations
    names = "babs_450", "babs_525", "babs_624", "sample_pressure"
    assert [data.value(name)[0] for name in names] == [3, 2, 1, 950]
    assert clock(data.start)[0] == "2021-03-31 01:46"


def test_a_pops_is_invalid_until_its_pump_runs(read):
    text = "DateTime, Status, PartCt, PartCon, P, POPS_Flow, Temp,b0,b1\n" + "".join(
        f"{1700000000 + n}.05,1,300,{count},990.5,{flow},3.2,200,100\n"
        for n, (count, flow) in enumerate([(0, -0.5), (100, 3.0), (100, 3.0)])
    )
    data = read(text).observations
    assert set(data.variables) == {"n_total", "sample_pressure", "pops_status"}
    assert data.invalid.reshape(3, -1).any(axis=1).tolist() == [True, False, False]


@pytest.mark.parametrize(("unit", "name", "value"), [("°F", "dew_point", 10), ("Pa", "DP_F", 50)])
def test_a_loggers_dp_is_a_dew_point_by_its_unit(read, unit, name, value):
    text = f"TOA5,x,CR1000\nTIMESTAMP,RECORD,RH,DP_F\nTS,RN,%,{unit}\n,,Smp,Smp\n" + "".join(
        f"2021-03-14 0{n}:00:00,{n},70,50\n" for n in range(3)
    )
    assert read(text).observations.value(name)[0] == pytest.approx(value)


def test_a_title_too_many_is_named_as_a_cause(read):
    with pytest.raises(ValueError, match="If a title has no cells"):
        read("time,pm25,pm10,sum\n2021-03-14 01:00,5,9\n2021-03-14 02:00,5,9\n")


def test_numbered_rows_are_told_to_get_times(read):
    with pytest.raises(ValueError, match="add their times"):
        read("Cycle,m59\n0,2.5\n1,2.6\n")


def test_an_ebas_spread_is_in_the_unit_of_its_mean(read):
    head = [
        "A", "B", "C", "D", "1 1", "2021 01 01 2021 06 30", "0.041667", "days",
        "6", "1 1 1 1 1 1", "999.999999 999.9 999.9 999.9 999.9 9.999", "end_time, days",
        "ozone, ug/m3", "ozone, nmol/mol", "ozone, ug/m3, Statistics=stddev",
        "ozone, nmol/mol, Statistics=stddev", "numflag, no unit", "0", "3",
        "Data definition: EBAS_1.1", "Timezone: UTC", "starttime endtime O3 O3 O3 O3 flag",
    ]  # fmt: skip
    rows = "0.000000 0.041667 80.0 40.0 4.0 2.0 0.000\n"
    data = read("\n".join([f"{len(head) + 1} 1001", *head, rows])).observations
    assert (data.value("o3")[0], data.value("ozone_stddev")[0]) == (40, 2)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("MP10", "pm10"),
        ("MP2.5", "pm25"),
        ("MP2,5", "pm25"),
        ("RH_neph10", "sample_rh"),
        ("T_neph10", "sample_temp"),
        ("P_neph10", "sample_pressure"),
        ("RH_neph1", None),
        ("Temperature dew point", "dew_point"),
    ],
)
def test_spellings(title, name):
    assert catalogue.recognise(title) == name


def test_taiwans_hours_under_translated_titles(read):
    items = {"AMB_TEMP": "18", "RAINFALL": "NR", "WIND_SPEED": "3", "WS_HR": "2", "CO": "0.3"}
    text = f"day,place,test,{','.join(map(str, range(24)))}\n" + "".join(
        f"2014/3/14,hill,{item}{f',{value}' * 24}\n" for item, value in items.items()
    )
    data = read(text).observations
    assert [data.value(name)[0] for name in ("rain", "ws", "ws_10min", "co")] == [0, 2, 3, 0.3]


def test_a_unit_that_is_spelt_with_underscores(read):
    text = "time,OC_ng_per_m3\n2021-03-14 01:00,2500\n2021-03-14 02:00,1500\n"
    assert read(text).observations.value("oc").tolist() == [2.5, 1.5]


def test_a_teoms_ambient_air(read):
    text = "time_stamp,tmoStatusCondition_0,tmoTEOMAMC_0,tmoAmbientTemp_0,tmoAmbientRH_0\n"
    text += "2021-03-14 01:00,0,8,21.5,70\n2021-03-14 02:00,0,9,21,71\n"
    data = read(text).observations
    assert (data.value("temp")[0], data.value("rh")[0]) == (21.5, 70)
