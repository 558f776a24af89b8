"""A board of one's own, made as the guide says, on which nothing is left of `demo`'s rows."""

import html
import re
from pathlib import Path

from support import CHECKOUT, bench, commit, follow, git, shell


def test_the_sites_guide_leads_to_a_pull_request_that_passes_its_check():
    follow((CHECKOUT / "docs/hosting.md").read_text().partition("## 3.")[0])
    assert not Path("submissions/demo").exists()
    assert "Acme memory" in Path("_baselines/notes/bm25/submission.yaml").read_text()
    Path(".gitignore").write_text((CHECKOUT / ".gitignore").read_text())
    git("init -b main")
    commit()
    git("init --bare fork.git")
    git("remote add origin fork.git")

    guide = Path("_site/submitting/index.html").read_text().partition("<article")[2]
    blocks = re.findall(r"(?s)<pre.*?</pre>", guide)
    _install, *steps = (html.unescape(re.sub("<.*?>", "", block)) for block in blocks)
    assert not re.search(r"\bdemo\b", "".join(steps))
    said = shell("\n".join(steps))
    assert "my-bm25 on notes: provisional rank" in said and "The check passed." in said

    flags = "--suite demo --system floor --task niah -o demo.jsonl --submit mine --author A"
    assert "only for notes, so its check refuses" in bench("run", flags).stderr
