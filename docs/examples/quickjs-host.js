/** `quickjs` is what `getQuickJS()` resolves to, and `guest` is the text of the bundle. */
export function start(quickjs, guest, send) {
  const vm = quickjs.newRuntime({ maxStackSizeBytes: 96 * 1024 }).newContext();
  vm.newFunction('send', (text) => void send(vm.getString(text))).consume((fn) => vm.setProp(vm.global, 'send', fn));
  vm.evalCode(guest).unwrap().dispose();
  const handle = vm.getProp(vm.global, 'handle');

  return async (text) => {
    const promise = vm.newString(text).consume((argument) => vm.callFunction(handle, vm.undefined, argument).unwrap());
    const settled = promise.consume((pending) => vm.resolvePromise(pending));
    vm.runtime.executePendingJobs();
    return (await settled).unwrap().consume((answer) => vm.dump(answer));
  };
}
