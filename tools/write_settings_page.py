"""Write docs/settings.md from the settings model."""

from pathlib import Path

from study_app.settings.document import reference

INTRODUCTION = """\
# Settings

`gslim init` writes these to `study.toml`, with the same comments. Save the file as UTF-8, and restart `gslim serve`
after a change. A relative path starts at the study folder.

| A change to | Needs `gslim prepare` | Once a real participant exists |
| --- | --- | --- |
| `[ratings]`, `[details]`, `[catalogue]` | yes | refused |
| `questions`, `recommendations`, `seed`; the arms and their `method`, `parameters`, `novelty` | yes | refused |
| `[analysis]`, the rest of `[protocol]`, your questions | no | refused |
| `weight`, `instructions`, `item`, `items`, `language` | no | refused |
| Everything else | no | allowed, and named in the log |

The consent text may be amended during a study: each participant's record names the version that they agreed to.

| Environment variable | Meaning |
| --- | --- |
| `GSLIM_ADMIN_PASSWORD` | The first account's (`admin`) password. Without it, `gslim serve` shows a new one, once. |
| `GSLIM_DATABASE_URL` | `postgresql://user:password@host/database`, to use PostgreSQL instead of `study.db`. |

<!-- tools/write_settings_page.py writes this page. -->

"""

if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/settings.md").write_text(INTRODUCTION + reference(), encoding="utf-8")
