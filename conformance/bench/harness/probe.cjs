// Preloaded into every measured process: reports what it has used so far on descriptor 3, when asked and at exit.
const { readFileSync, writeSync } = require('node:fs');

// Linux carries getrusage's peak over from the parent through fork and exec; VmHWM starts afresh.
const peakKiB = () =>
  process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS;

function report() {
  const { user, system } = process.cpuUsage();
  writeSync(3, `${JSON.stringify({ cpuMs: (user + system) / 1000, peakMiB: peakKiB() / 1024 })}\n`);
}

process.on('SIGUSR2', report).on('exit', report);
