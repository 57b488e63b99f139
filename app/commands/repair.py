from ..cli.options import ConfigFile


def command(config_file: ConfigFile = None) -> None:
    """Rebuild what is lost or damaged from what is sound, and say what is gone for good."""
    from ...stream.config import load_config
    from ..operating.safekeeping import repair_and_tell

    repair_and_tell(load_config(config_file))
