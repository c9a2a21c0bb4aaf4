"""Results for people to read. All take one way: a result, its plain data, one description, and a renderer.

| Step        | Is                                 | In                                                       |
|-------------|------------------------------------|----------------------------------------------------------|
| Plain data  | What `--json` prints               | `data.py` for an audit, `cards.py`, `selection.py`       |
| Description | A list of the `blocks.py` to show  | `audit.py`, `cards.py`, `validation.py` and others       |
| Renderer    | Lays out any description           | `text.py`, `html.py`, `notebook.py`                      |
"""
