"""The volume of air, ambient or standard, that a feed's imported files have stated."""

from pathlib import Path


def recorded_volume(data_path: Path, station: str, instrument: str) -> str | None:
    record = _record(data_path, station, instrument)
    return record.read_text() if record.exists() else None


def record_volume(data_path: Path, station: str, instrument: str, volume: str) -> None:
    record = _record(data_path, station, instrument)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(volume)


def forget_volume(data_path: Path, station: str, instrument: str) -> None:
    _record(data_path, station, instrument).unlink(missing_ok=True)


def _record(data_path: Path, station: str, instrument: str) -> Path:
    return data_path / "volumes" / station / instrument
