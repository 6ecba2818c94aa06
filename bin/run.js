#!/usr/bin/env node
require('../dist/lib/launcher.cjs').launch(process.argv.slice(2));
