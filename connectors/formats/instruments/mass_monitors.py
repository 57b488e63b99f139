"""Monitors of PM mass: TEOM, BAM, DustTrak, PurpleAir, UPAS. Most do not name the inlet's cut."""

from dataclasses import replace

from ...data.times import HOUR, MINUTE
from ..declaration import Sign
from ..parsing.clocks.stamps import NO_TIME, read_stamps
from ..parsing.layout import Layout
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status

_TEOM_STATUS = "tmostatuscondition0|(system)?status"
_BAM_TIME = "time|datetimegmt"
_BAM_WEATHER = {"at[cf]": "temp", "ws(mp?s|[km]ph)": "ws", "wddeg": "wd"}
_SENSOR = r"(?:(?:pmsa?|sps|opc[nr]?)\d*)?pm{}(?:env|atm)?(?:ugm3)?"


def _dichotomous(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Of two balances, A weighs the fine particles and B the coarse."""
    both = {"tmoteomamc0": "pm25", "tmoteombmc0": "pm_coarse"} if table.has("tmoteombmc0") else {}
    return replace(layout, columns={**both, **layout.columns})


def _hourly_or_running(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Rows within an hour repeat the last hour's result, so only the running value is theirs."""
    stamps = read_stamps(table.source, table.text(table.need(_BAM_TIME, "Time"))[:4]).times
    minutes = set(stamps[stamps != NO_TIME] // MINUTE % 60)
    running = table.has("concrt.*") and (len(minutes) > 1 or not table.has("conchr.*"))
    chosen = "concrt.*" if running else "conc(hr)?([um]gm3)?"
    # Beside the filter's humidity, a plain RH is the outside air's.
    inside = "frh" if table.has("frh") else "rhi?"
    # Of two channels with one title, only the owner knows which is outdoors.
    weather = {
        title: name for title, name in _BAM_WEATHER.items() if len(table.find_all(title)) == 1
    }
    columns = {chosen: "pm", inside: "sample_rh", "flow(lp?m)?": "sample_flow"}
    return replace(layout, columns=columns | weather)


def _purple_air(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """With no PM10.0, a `pm10_atm` that follows PM2.5 is PM10, not PM1.0."""
    fine, ten = (table.find(f"pm{cut}atm(ugm3)?") or 0 for cut in (25, 10))
    whole = ten > fine and "10" in table.titles[ten] and not table.has("pm100atm.*")
    columns = {**layout.columns, "pm10atm(ugm3)?": "pm10" if whole else "pm1"}
    if not table.has("pm25atm.*") and table.has("pm25cf1"):
        table.source.note("there are no atm masses, so those of cf_1 are read, which may be higher")
        columns |= {"pm10cf1": "pm1", "pm25cf1": "pm25", "pm100cf1": "pm10"}
    # Other makers' sensors title the masses alike, and give °C.
    own = _has_its_spelling(table) or table.has("sensorindex|macaddress")
    if not own and not table.source.options.units:
        for column in table.find_all("temp(erature)?"):
            title = table.titles[column]
            if not table.units[column]:
                table.source.note(
                    f"{title} may be in degC or degF, so is not temp until `units` says"
                )
                columns[table.keys[column]] = f"{title} (degC or degF)"
    return replace(layout, columns=columns)


def _has_its_spelling(table: RawTable) -> bool:
    return any(title.startswith(("pm2.5_atm", "pm2.5_cf_1")) for title in table.titles)


def _is_purple_air(file: OpenFile) -> bool:
    """A download has only the fields that were asked for."""
    table = file.table
    both = table.has("pm25atm[ab]?(ugm3)?", "pm25cf1[ab]?(ugm3)?|sensorindex")
    return both or ("time_stamp" in table.titles and _has_its_spelling(table))


def _lacks_its_points(file: OpenFile) -> bool:
    """Where PM10.0 is spelt pm100, the pm10 before pm25 is PM1.0."""
    found = [file.table.find(_SENSOR.format(cut)) for cut in (10, 25, 100)]
    return None not in found and found == sorted(filter(None, found))


FORMATS = [
    Layout(
        "TEOM file",
        "pm",
        titles=(r"tmoteomamc0|pm\d+mc|30minmc", _TEOM_STATUS),
        columns={
            "tmoteomamc0|mc|massconc": "pm",
            "pm(1|25|10)mc": r"pm\1",
            r"(?:tmoteoma|pm(?:1|25)?)(base|ref)(?:erence)?mc0?": r"\1_mc",
            r"tmoteomanoise0|pm25teomnoise": "noise",
            r"tmoteomafilterload0|pm25teomfilterload": "filter_load",
            r"tmoteomaflowvolumetric0|pm25volflowrate": "sample_flow",
            "tmoambient(temp|rh)0": r"\1",
        },
        only=True,
        units={"pm*": "ug/m3"},
        statuses=(Status(_TEOM_STATUS),),
        marks="end",
        adapt=_dichotomous,
    ),
    Layout(
        "BAM file",
        "pm",
        titles=(_BAM_TIME, "conc(hr|rt)?([um]gm3)?", "qtot.*|flow.*|conc(hr|rt|mgm3).*"),
        also=lambda file: not file.table.has("parameter.*|pollutant.*|species"),
        # On an error it writes the top of its range.
        missing=(0.985, 985, 0.995, 995, 99.999, 99999),
        only=True,
        # Of the 1020's alarms, E is an external reset and U a fault of the telemetry.
        statuses=(Status("status|alarm|[milrnfpdct]"),),
        marks="end",
        order="mdy",
        usual=HOUR,
        adapt=_hourly_or_running,
    ),
    Layout(
        "Met One sampler's log",
        titles=("time", "ambienttemperature", "ambientpressure", r"filter\d*temperature"),
        columns={r"flow\d*": "sample_flow"},
        units={"pressure": "mmHg"},
        marks="end",
        order="mdy",
    ),
    Layout(
        "PurpleAir table",
        also=_is_purple_air,
        columns={"pm25atm(ugm3)?": "pm25", "pm100atm(ugm3)?": "pm10"},
        units={"temp": "degF", "pm*": "ug/m3"},
        adapt=_purple_air,
    ),
    Layout(
        also=_lacks_its_points,
        sign=Sign.SPECIES,
        columns={_SENSOR.format(cut): f"pm{n}" for cut, n in ((10, 1), (25, 25), (100, 10))},
    ),
    Layout(
        "DustTrak file",
        "pm",
        titles=("elapsedtimes", "(mass|aerosol|pm25)mgm3"),
        columns={"(mass|aerosol)mgm3": "pm", "totalmgm3": "tsp", "respmgm3": "pm4", "alarms": ""},
        statuses=(Status("errors"),),
        marks="end",
    ),
    Layout(
        "UPAS log",
        "pm",
        titles=("datetimeutc", "pm25mc", "pm25mcvar"),
        columns={
            "datetimeutc": "time",
            "pm(1|25|4|10)mc": r"pm\1",
            "atmot": "temp",
            "atmop": "pressure",
            "atmorh": "rh",
        },
        only=True,
        units={"pm*": "ug/m3"},
        # A row has the means and variances of the readings since the row before.
        marks="end",
    ),
    Layout(
        "TrakPro export",
        titles=("date", "time"),
        also=lambda file: "trakpro" in file.remarks.lower(),
        columns={"aerosol": "pm", "resp": "pm4", "total": "tsp"},
        marks="end",
    ),
]
