"""Makes a virtual environment that also sees this interpreter's packages, and prints the path of its python."""

import glob
import os
import site
import sys
import venv

folder = sys.argv[1]
builder = venv.EnvBuilder(symlinks=os.name == "posix")
builder.create(folder)
python = builder.ensure_directories(folder).env_exe

shared = ([site.getusersitepackages()] if site.ENABLE_USER_SITE else []) + site.getsitepackages()
lines = [f"import site; site.addsitedir({path!a})" for path in shared]
# Also reaches a command that sets its own PYTHONPATH, or runs `python -I`.
here = os.path.dirname(os.path.abspath(__file__))
# That flag ignores PYTHONDONTWRITEBYTECODE, and would leave a cache in our own folder.
lines.append("import sys; sys.dont_write_bytecode = True")
lines.append(f"import sys; sys.path.append({here!a}); import promptgate_redirect; promptgate_redirect.install()")
lines.append("import promptgate_trace; promptgate_trace.install()")
packages = glob.glob(os.path.join(glob.escape(folder), "[Ll]ib", "**", "site-packages"), recursive=True)[0]
with open(os.path.join(packages, "promptgate.pth"), "w", encoding="ascii") as file:
    file.write("\n".join(lines) + "\n")

# The `pip` further along PATH would install into the head's environment.
scripts = {"pip.cmd": '@"%~dp0python" -m pip %*\n'} if os.name == "nt" else {}
for name in [] if scripts else ["pip", "pip3", "pip{}.{}".format(*sys.version_info)]:
    scripts[name] = '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n'
for name, text in scripts.items():
    path = os.path.join(os.path.dirname(python), name)
    with open(path, "w", encoding="ascii") as file:
        file.write(text)
    os.chmod(path, 0o755)

print(python)
