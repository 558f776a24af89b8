import subprocess
import sys

PROGRAM = """
import sys
from longturn.core.words import stem

def watch(event, _):
    # Whatever stands under this name while the stemmer loads is what another thread would import.
    if event == "exec":
        seen.append(sys.modules.get("nltk"))

seen = []
sys.addaudithook(watch)
assert stem("generalizations") == "gener" and stem("dying") == "die"
assert seen and not any(seen) and "scipy" not in sys.modules

import nltk
assert nltk.stem.PorterStemmer().stem("ponies") == stem("ponies") == "poni"
"""


def test_the_stemmer_loads_alone_and_nothing_ever_stands_in_for_nltk():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
