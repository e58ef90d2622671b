import { join } from 'node:path';

const root = process.env.PLAINWIRE_TEST_DATA;

/** Options for a test that reads public test data, which the repository does not hold. */
export const needsData = { skip: root ? false : 'set PLAINWIRE_TEST_DATA to the folder of public test data' };

export const dataPath = (...parts) => join(root, ...parts);
