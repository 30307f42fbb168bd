"""What a wheel and an editable install each need besides the packages."""

import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# An editable install normally comes after site-packages, where PyPI's `autograd` would hide it.
BEFORE_SITE_PACKAGES = (
    "import sys; "
    "sys.path.insert([x.endswith('-packages') for x in sys.path + ['-packages']].index(True), {!a})"
)


class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            path_file = Path(self.scratch.name, "gradwalk_first.pth")
            path_file.write_text(BEFORE_SITE_PACKAGES.format(self.root), encoding="ascii")
            build_data["force_include_editable"][str(path_file)] = path_file.name
        else:
            demos = Path(self.root, "demos")
            for file in *demos.glob("[0-9]*.py"), demos / "solutions.md":
                build_data["force_include"][str(file)] = f"autograd/course/{file.name}"

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
