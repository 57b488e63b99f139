import os

import pytest

from supersite.stream.config import load_config


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('datadir = "x"', "unknown key `datadir`"),
        ("[mqtt]\nprot = 1", "unknown key `prot` in mqtt"),
        ('[mqtt]\npassword = "x"', "unknown key `password`"),
        ('[mqtt]\nport = "1883"', "Expected `int`, got `str` in mqtt.port"),
        ('[stations.a]\nrcmb.profile = "x"', "unknown key `profile` in stations.a.rcmb"),
        ('[stations.a]\ntimezone = "Mars/Base"', "'Mars/Base' is not a time zone"),
        ('[stations."../a"]', "station name '../a'"),
        ("[stations.a.instruments.box]", "'box' has no known kind"),
        ('[influx]\nurl = "http://me:pw@host"', "url must hold no credentials"),
        ('[cluster]\nthis = "a"\nhosts.b.address = "b:1"', "not among the hosts"),
        ("[mqtt", "line 1|end of document"),
    ],
)
def test_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load_config(tmp_path / "site.toml")


def test_secrets_beside_the_config_yield_to_the_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"SUPERSITE_INFLUX_PASSWORD": "set"})
    (tmp_path / "site.toml").write_text("[influx]")
    (tmp_path / ".env").write_text("SUPERSITE_MQTT_PASSWORD=a${b}\nSUPERSITE_INFLUX_PASSWORD=file")
    config = load_config(tmp_path / "site.toml")
    assert (config.mqtt.password, config.influx.credentials()) == ("a${b}", "supersite:set")


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "site.toml").write_text('data_dir = "kept"', "utf-8-sig")
    assert load_config(tmp_path / "site.toml").data_path == tmp_path / "kept"
