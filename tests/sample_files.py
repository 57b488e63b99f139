"""Made-up files in each text format, with the truth that was written into them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

FIRST = pd.Timestamp("2021-02-13")
DIAMETERS = [f"{14.6 * 10 ** (n / 64):.1f}" for n in range(100)]


def truth(rows, columns):
    """Values with three decimals. The first column is the one that a format's `variable` names."""
    pool = np.random.default_rng(columns).integers(1, 90_000, (min(rows, 997), columns)) / 1000
    return pool[np.arange(rows) % len(pool)]


def cells(rows, columns, separator):
    pool = [separator.join(map(str, row)) for row in truth(min(rows, 997), columns).tolist()]
    return [pool[row % len(pool)] for row in range(rows)]


def stamps(rows, step, layout, shift=0):
    times = pd.date_range(FIRST + pd.Timedelta(seconds=shift), periods=rows, freq=f"{step}s")
    return times.strftime(layout).tolist()


def text(head, pattern, *columns):
    return "\n".join([*head, *(pattern.format(*row) for row in zip(*columns, strict=True)), ""])


def own_table(rows, step):
    iso = "%Y-%m-%dT%H:%M:%SZ"
    head = ["start,end,oc,oc_err,ec,ec_err,so4,no3,nh4,chl,pm25,rh"]
    times = stamps(rows, step, iso), stamps(rows, step, iso, step)
    return text(head, "{},{},{}", *times, cells(rows, 10, ","))


def marga(rows, step):
    head = ["Date;Time;SO4;NO3;Cl;NH4;Na;K;Mg;Ca;HCl;HNO2;SO2;HNO3;NH3"]
    values = [row.replace(".", ",") for row in cells(rows, 13, ";")]
    return text(head, "{};{}", stamps(rows, step, "%d/%m/%Y;%H:%M"), values)


def epd(rows, step):
    head = [
        "Remarks:",
        "1. All Pollutant unit in μg/m3 except CO which is in 10μg/m3",
        "",
        "DATE,HOUR,STATION,FSP,CO,NO2,NOX,O3,RSP,SO2",
    ]
    days, hours = stamps(rows, step, "%d/%m/%Y"), [row % 24 + 1 for row in range(rows)]
    return text(head, "{},{:02d},TAP MUN,{}", days, hours, cells(rows, 7, ","))


def acsm_local(rows, step):
    head = ["Org,SO4,NO3,NH4,Chl,RF,chamberT,Airbeam,pressureAlarm,acsm_utc_time"]
    return text(head, "{},0,{}", cells(rows, 8, ","), stamps(rows, step, "%m/%d/%Y %H:%M", step))


def actris(rows, step):
    head = ["ACSM_time\tOM\tNO3\tSO4\tNH4\tCl\t" + "\t".join(f"TP{n}_S" for n in range(40))]
    return text(
        head, "{}\t{}", stamps(rows, step, "%Y/%m/%d %H:%M:%S", step), cells(rows, 45, "\t")
    )


def tofware(rows, step):
    head = ["t_start_Buf,Org_11000,Chl_11000,NH4_11000,SO4_11000,NO3_11000,Org_44_11000"]
    return text(head, "{},{}", stamps(rows, step, "%d.%m.%Y %H:%M:%S.%f"), cells(rows, 6, ","))


def igor(rows, step):
    first = (FIRST - pd.Timestamp("1904-01-01")).total_seconds()
    waves = {
        "WAVES/D\tacsm_utc_time": [f"{first + step * (row + 1):.0f}" for row in range(rows)],
        "WAVES\tamus": range(12, 82),
        f"WAVES/N=({rows},70)\tOrg_Specs": cells(rows, 70, "\t"),
        f"WAVES/N=({rows},70)\tOrgSpecs_err": ["\t".join(["0.25"] * 70)] * rows,
    }
    blocks = (
        text([top, "BEGIN"], "\t{}", wave) + "END\nX SetScale\n" for top, wave in waves.items()
    )
    return "IGOR\n" + "".join(blocks)


def sunset(rows, step):
    head = [
        "Sunset Laboratory Local Condition Actual Volume OCEC Results",
        "Sample ID,Thermal/Optical OC (ugC/LCm^3),Thermal/Optical EC (ugC/LCm^3),TC (ugC/LCm^3),"
        + "".join(f"Pk{n}," for n in range(24))
        + "Start Date/Time,Sample Time minutes,Laser/Temp Correction",
    ]
    times = stamps(rows, step, "%m/%d/%Y %I:%M:%S %p")
    return text(head, "a, {} ,{} , 60 , 1Linear-0.95", cells(rows, 27, " , "), times)


def ae33(rows, step):
    titles = ["Date(yyyy/MM/dd)", "Time(hh:mm:ss)", "Timebase", "RefCh1", "Status"]
    channels = ["BC{}", "BC{}1", "BC{}2", "Sen1Ch{}", "Sen2Ch{}", "K{}"]
    titles += [title.format(n) for title in channels for n in range(1, 8)]
    titles += [f"RefCh{n}" for n in range(2, 8)] + ["Flow1", "Flow2", "FlowC", "TapeAdvCount"]
    titles += [f"Other{n}" for n in range(10)]
    head = ["AETHALOMETER", "Serial number = AE33-S00-00000", "", "; ".join(titles) + ";", ""]
    times = stamps(rows, step, "%Y/%m/%d %H:%M:%S")
    return text(head, f"{{}} {step} 9000 0 {{}} 5 0 0", times, cells(rows, 62, " "))


def ae31(rows, step):
    return text([], "{},{}", stamps(rows, step, '"%d-%b-%y","%H:%M"'), cells(rows, 50, ", "))


_AIM = ["Sample File,C:\\scan.S80", "Channels/Decade,64", "Units,dw/dlogDp", "Weight,Number"]


def aim_by_row(rows, step):
    titles = ["Sample #,Date,Start Time,Diameter Midpoint", *DIAMETERS]
    titles.append("Scan Up Time(s),Retrace Time(s),Status Flag,Total Conc.(#/cm³),Comment")
    pattern = f"{{}},{{}},,{{}},{step - 30},30,Normal Scan,4500.5,"
    times = stamps(rows, step, "%m/%d/%y,%H:%M:%S")
    return text(
        [*_AIM, ",".join(titles)], pattern, range(1, rows + 1), times, cells(rows, 100, ",")
    )


def aim_by_column(rows, step):
    table = [line.split(",") for line in aim_by_row(rows, step).splitlines()[len(_AIM) :]]
    return text(_AIM, "{}", map(",".join, zip(*table, strict=True)))


def helsinki_sum(rows, step):
    head = ["0.0000000e+00   0.0000000e+00   " + "   ".join(f"{d}e-09" for d in DIAMETERS[::3])]
    head[0] = head[0].replace("14.6e-09", "1.46e-08")
    days = [738200 + row * step / 86400 for row in range(rows)]
    return text(head, "{:.7f}   4500.5   {}", days, cells(rows, 34, "   "))


def viewer(rows, step):
    head = ['"AbsTime"\t"RelTime"\t"Cycle"\t' + "\t".join(f'"m{21.02 + n:.2f}"' for n in range(40))]
    days = [44240 + row * step / 86400 for row in range(rows)]
    seconds = range(0, rows * step, step)
    return text(head, "{:.5f}\t{}\t{}\t{}", days, seconds, range(rows), cells(rows, 40, "\t"))


def _ames(separator, step, axis, descriptions, missing, comments):
    head = ["Surname, Name", "Institute", "Source", "Project", separator.join("11")]
    head += [separator.join(["2021", "02", "13"] * 2), str(step), axis, str(len(descriptions))]
    head += [separator.join("1" * len(descriptions)), separator.join(missing), *descriptions]
    head += ["0", str(len(comments)), *comments]
    return [f"{len(head) + 1}{separator}1001", *head]


def ebas(rows, step):
    names = ["organic_carbon", "elemental_carbon", "total_carbon", "nitrate", "ammonium", "sodium"]
    columns = ["end_time of measurement, days", *(f"{n}, ug/m3" for n in names), "numflag, no unit"]
    missing = ["9999.999999", *["999.999"] * 6, "9.999999"]
    comments = ["Data definition: EBAS_1.1", "Timezone: UTC", "starttime endtime OC EC TC"]
    days = np.arange(rows + 1) * step / 86400
    head = _ames(" ", 0, "days from file reference point", columns, missing, comments)
    return text(head, "{:.6f} {:.6f} {} 0.000000", days[:-1], days[1:], cells(rows, 6, " "))


def icartt(rows, step):
    columns = ["O3, ppbv", *(f"X{n}, ppt" for n in range(19))]
    comments = ["LLOD_FLAG: -8888", "Start_UTC, O3"]
    head = _ames(", ", step, "Start_UTC, seconds", columns, ["-9999"] * 20, comments)
    return text(head, "{}, {}", range(0, rows * step, step), cells(rows, 20, ", "))


def long_table(rows, step):
    head = ["Site,Parameter,Date,Value,Unit,QC Name"]
    times = stamps(rows, step, "%Y-%m-%d %H:%M")
    return text(head, "Town,PM2.5,{},{},ug/m3,Valid", times, cells(rows, 1, ","))


def toa5(rows, step):
    head = ["TOA5,site,CR1000,1,os,program,1,Hourly", "TIMESTAMP,RECORD,RH_Avg,WS_ms_Avg,WindDir"]
    head += ["TS,RN,%,meters/second,degrees", ",,Avg,Avg,Smp"]
    times = stamps(rows, step, '"%Y-%m-%d %H:%M:%S"', step)
    return text(head, "{},{},{}", times, range(rows), cells(rows, 3, ","))


def xact(rows, step):
    elements = {"Fe": 26, "K": 19, "Ca": 20, "Zn": 30, "Y": 39, "Pb": 82}
    titles = ",".join(f"{e} {z} (ng/m3),{e} Uncert (ng/m3)" for e, z in elements.items())
    head = [",,,,IRON,,POTASSIUM", f"TIME,SAMPLE TIME (min),ALARM,Sample Type,{titles}"]
    times = stamps(rows, step, "%m/%d/%Y %H:%M:%S")
    return text(head, "{},60,0,1,{},", times, cells(rows, 12, ","))


def bc1054(rows, step):
    head = ["Time," + "".join(f"BC{n} (ng/m3)," for n in range(1, 11)) + "Flow (lpm),Status"]
    times = stamps(rows, step, "%Y/%m/%d %H:%M:%S", step)
    return text(head, "{},{},5.01,0", times, cells(rows, 10, ","))


def maap(rows, step):
    times = stamps(rows, step, "%y-%m-%d  %H:%M:%S", step)
    return text([], "{}  000000  {}  1000", times, cells(rows, 2, "  "))


@dataclass(frozen=True)
class Sample:
    write: Callable[[int, int], str]
    step: int
    """Seconds from one row to the next."""
    columns: int
    variable: str
    kind: str
    scale: float = 1.0

    def text(self, rows):
        return self.write(rows, self.step)

    def values(self, rows):
        return truth(rows, self.columns)[:, 0] * self.scale


SAMPLES = {
    sample.write.__name__: sample
    for sample in [
        Sample(own_table, 3600, 10, "oc", "ocec"),
        Sample(marga, 3600, 13, "so4", "marga"),
        Sample(epd, 3600, 7, "pm25", "pm"),
        Sample(acsm_local, 1800, 8, "org", "acsm"),
        Sample(actris, 1800, 45, "org", "acsm"),
        Sample(tofware, 600, 6, "org", "acsm"),
        Sample(igor, 1800, 70, "org_12", "acsm"),
        Sample(sunset, 3600, 27, "oc", "ocec"),
        Sample(ae33, 60, 62, "bc_370", "photometer", 0.001),
        Sample(ae31, 300, 50, "bc_370", "photometer", 0.001),
        Sample(aim_by_row, 300, 100, "dndlogdp_14.6", "smps"),
        Sample(aim_by_column, 300, 100, "dndlogdp_14.6", "smps"),
        Sample(helsinki_sum, 600, 34, "dndlogdp_14.6", "smps"),
        Sample(viewer, 60, 40, "signal_21.02", "ptrms"),
        Sample(ebas, 3600, 6, "oc", "filter"),
        Sample(icartt, 60, 20, "o3", "gases"),
        Sample(long_table, 3600, 1, "pm25", "pm"),
        Sample(toa5, 3600, 3, "rh", "weather"),
        Sample(xact, 3600, 12, "Fe", "xrf", 0.001),
        Sample(bc1054, 60, 10, "bc_370", "photometer", 0.001),
        Sample(maap, 60, 2, "bc_637", "photometer"),
    ]
}
