export { Child, plainwireCommand, runToEnd } from './child.ts';
export { type Call, raceServers, Served } from './load.ts';
export { interleave, median, medians, peer, percentile, race, runsPerSecond, withGoal } from './measure.ts';
export { wantsRow } from './options.ts';
