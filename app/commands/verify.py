from ..cli.options import ConfigFile


def command(config_file: ConfigFile = None) -> None:
    """Check the store and every file of the archive. Safe while the service runs."""
    from ...connectors.store.integrity.safekeeping import verify
    from ...stream.config import load_config
    from ..operating.safekeeping import announce

    announce(verify(load_config(config_file).data_path))
