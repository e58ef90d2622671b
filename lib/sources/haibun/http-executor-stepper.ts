import { liveWorld } from './live-world.ts';
import { declareOptions } from './options.ts';
import { listenOn, Service } from './service.ts';
import { BaseStepper, FINISHED_VARIABLE, GRACE_MS, ownStep } from './stepper.ts';
import type { FeatureStep } from './types.ts';

/** The port of Haibun's own web server. */
const DEFAULT_PORT = 8123;

/** Opens a feature's world to other processes. Haibun derives the names of the options from this class's. */
export default class HttpExecutorStepper extends BaseStepper {
  description = 'Run steps that arrive over HTTP in the world of this feature';
  readonly #service = new Service();

  override options = declareOptions({
    LISTEN_PORT: `the port to listen on, at 127.0.0.1 (default ${DEFAULT_PORT})`,
    ACCESS_TOKEN: 'the bearer token that every request must carry',
    TIMEOUT_MS: 'how long a step may take (default 60000)',
  });

  steps = {
    enableRemoteExecutor: ownStep({ exact: 'enable remote executor' }, (_, step) =>
      this.#service.start(() => this.#open(step)),
    ),
    finishedMcpCli: ownStep({ exact: 'finished mcp cli' }, (_, step) => {
      void this.#service.stop();
      this.dialect.setVariable(this.world, FINISHED_VARIABLE, 'true', step);
    }),
  };

  async close(): Promise<void> {
    await this.#service.stop();
  }

  protected checkOptions(): void {
    const { settings } = this;
    if (settings.port('LISTEN_PORT') !== undefined) settings.token('ACCESS_TOKEN', settings.name('LISTEN_PORT'));
  }

  async #open(step: FeatureStep): Promise<() => Promise<void>> {
    const { settings } = this;
    const token = settings.token('ACCESS_TOKEN', 'The remote executor');
    const port = settings.port('LISTEN_PORT') ?? DEFAULT_PORT;
    const runner = await liveWorld(this.world, this.steppers, step, settings.timeoutMs);
    const { serveExecutor } = await import('./executor.ts');
    const executor = await listenOn(port, settings.name('LISTEN_PORT'), () => serveExecutor(runner, port, token));
    console.error(`Executing steps at http://${executor.address}:${executor.port}/execute-step`);
    return () => executor.close(GRACE_MS);
  }
}
