"""Python runs this as it starts, since aws-mcp puts this folder first on a script's PYTHONPATH.

It installs the hook, and then runs the sitecustomize module that it hides, if there is one. Every
Python that a script starts has to be able to parse it, version 2 included.
"""

import os
import sys

if sys.hexversion >= 0x03080000:
    import aws_mcp_hook

    aws_mcp_hook.install()

folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
# The reference keeps Python 2 from clearing this module while it runs.
this_module = sys.modules.pop("sitecustomize")
# If there is no other, Python passes over the ImportError as it would have without this one.
__import__("sitecustomize")
