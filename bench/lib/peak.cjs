// Preloaded into a command, so that it ends by saying how much memory it had at most.
process.on('exit', () => process.stderr.write(`\npeak ${process.resourceUsage().maxRSS} KB\n`));
