// Installs the hooks from source, for tests that import src/. The bundle has its own file of this name.
require('jiti').createJiti(__filename)('./node-hooks.ts')
