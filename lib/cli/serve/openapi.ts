import { defineFeature } from './feature.ts';

export default defineFeature({ flags: {}, apply() {} });
