import type { Filters } from '../options.ts';
import { isRead, type Operation } from './operations.ts';

const segmentsOf = (path: string): string[] => path.toLowerCase().split('/').filter(Boolean);

/** Placeholders are equal whatever their names. */
const sameSegment = (pattern: string, segment = ''): boolean =>
  segment !== '' && (pattern.startsWith('*') || pattern === segment || (pattern[0] === '{' && segment[0] === '{'));

function isBelow(patterns: string[], path: string): boolean {
  const segments = segmentsOf(path);
  return patterns.some((pattern) => segmentsOf(pattern).every((part, at) => sameSegment(part, segments[at])));
}

const hasTag = (tags: string[], operation: Operation): boolean =>
  tags.some((tag) => operation.tags.some((own) => own.toLowerCase() === tag.toLowerCase()));

/** Why the operator's filters keep an operation from callers, if they do. `path` may be a filled template. */
export function whyWithheld(filters: Filters, operation: Operation, path = operation.path): string | undefined {
  const { readOnly, tags = [], excludeTags = [], paths = [], excludePaths = [] } = filters;
  if (readOnly && !isRead(operation.method)) return 'this server is read-only (--read-only)';
  if ((tags.length > 0 && !hasTag(tags, operation)) || hasTag(excludeTags, operation)) {
    return 'this server leaves out its tag (--include-tag, --exclude-tag)';
  }
  if (
    (paths.length > 0 && !isBelow(paths, operation.path)) ||
    (excludePaths.length > 0 && isBelow(excludePaths, path))
  ) {
    return 'this server leaves out its path (--include-path, --exclude-path)';
  }
  return undefined;
}

/** A sentence for each filter that matches nothing, since a misspelt one leaves open what it was meant to withhold. */
export function idleFilters(filters: Filters, operations: Operation[]): string[] {
  const { tags = [], excludeTags = [], paths = [], excludePaths = [] } = filters;
  const idle = [
    ...[...tags, ...excludeTags].filter((tag) => !operations.some((one) => hasTag([tag], one))),
    ...[...paths, ...excludePaths].filter((path) => !operations.some((one) => isBelow([path], one.path))),
  ];
  return idle.map((filter) => `The server's filter "${filter}" matches no tag or path as the document writes them.`);
}
