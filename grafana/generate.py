"""`python -m supersite.grafana.generate` writes the JSON beside its source."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from .alerts import rule_file
from .boards import boards

ROOT = Path(__file__).resolve().parent


def generated() -> dict[Path, str]:
    documents: dict[str, object] = {"provisioning/alerting/supersite.json": rule_file()}
    documents |= {f"dashboards/{name}.json": board for name, board in boards().items()}
    return {
        ROOT / name: json.dumps(document, cls=JSONEncoder, indent=1, ensure_ascii=False) + "\n"
        for name, document in documents.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
