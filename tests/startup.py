"""Run at the start of pytest, and of each notebook's kernel, to make the tests faster.

Importing torch, scipy and matplotlib creates a great many objects. By default the garbage
collector goes through them again and again, which takes a quarter of the time of those imports.
"""

import gc

gc.set_threshold(50_000)
del gc  # a page that forgets an import must still fail
