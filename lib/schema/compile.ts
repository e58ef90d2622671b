import { addArrayRules } from './arrays.ts';
import { addAssertions } from './assertions.ts';
import { Catalog, type Resource, refuse, SchemaError, type Target } from './catalog.ts';
import { addCombinators, addUnevaluated } from './combinators.ts';
import { draft07, type Keywords, standardVocabulary, subschema } from './keywords.ts';
import { type Compile, createNode, fail, follow, type Node, type Rule, rule } from './node.ts';
import { addObjectRules } from './objects.ts';
import { ANY, describe, entriesOf, type JsonObject } from './values.ts';

/**
 * A resource, and what each `$dynamicAnchor` means on the way to it. A schema is compiled once for each scope that it
 * is reached in, so `$dynamicRef` costs nothing when a value is checked.
 */
interface Scope {
  resource: Resource;
  anchors: Map<string, Target>;
  nodes: Map<unknown, Node>;
}

const MAX_SCOPES = 100;
const MAX_CHAIN = 256;

export function compile(catalog: Catalog): Node {
  const places = new Map<unknown, string>();
  for (const [reference, from, path, holder] of catalog.references) {
    places.set(holder, path);
    if (catalog.resolve(reference, from) || standardVocabulary(reference)) continue;
    refuse(path, `cannot resolve ${describe(reference)}; nothing is fetched, so put its target in $defs`);
  }

  const scopes = new Map<Resource, Map<string, Scope>>();
  // A queue, not recursion: references can chain through thousands of definitions.
  const queue = new Map<Node, [schema: unknown, scope: Scope, inPlace: Node[]]>();

  function enter(resource: Resource, outer?: Scope): Scope {
    if (resource === outer?.resource) return outer;
    const anchors = new Map([...resource.dynamic, ...(outer?.anchors ?? [])]);
    const key = [...anchors]
      .map(([name, [, owner]]) => `${owner.uri}#${name}`)
      .sort()
      .join();
    const known = scopes.get(resource) ?? new Map<string, Scope>();
    const scope = known.get(key) ?? { resource, anchors, nodes: new Map() };
    scopes.set(resource, known.set(key, scope));
    if (known.size > MAX_SCOPES) refuse(resource.uri, `reached in over ${MAX_SCOPES} dynamic scopes; use $ref`);
    return scope;
  }

  function nodeFor([schema, resource]: Target, outer?: Scope): Node {
    const scope = enter(resource, outer);
    let node = scope.nodes.get(schema);
    if (!node) {
      node = createNode();
      scope.nodes.set(schema, node);
      queue.set(node, [schema, scope, []]);
    }
    return node;
  }

  const root = nodeFor(catalog.root);
  for (const [node, [schema, scope, inPlace]] of queue) {
    if (schema === false) node.kinds = node.mismatch.kinds = 0;
    if (typeof schema === 'boolean') continue;
    const { resource } = scope;
    const keywords = keywordsOf(schema as JsonObject, resource);
    const link = (target: Target, isInPlace?: boolean): Node => {
      const linked = nodeFor(target, scope);
      if (isInPlace) inPlace.push(linked);
      return linked;
    };
    const child: Compile = (part, isInPlace) => link([part, catalog.resourceOf(part, resource)], isInPlace);
    addAssertions(node, keywords);
    addObjectRules(node.rules, keywords, child);
    addArrayRules(node.rules, keywords, child);
    for (const keyword of ['$ref', '$dynamicRef']) {
      const reference = keywords[keyword] as string | undefined;
      if (reference === undefined) continue;
      const target = catalog.resolve(reference, resource);
      const anchor = reference.split('#')[1];
      const isDynamic = keyword !== '$ref' && anchor && anchor === (target?.[0] as JsonObject)?.$dynamicAnchor;
      node.rules.push(
        target ? follow(link((isDynamic && scope.anchors.get(anchor)) || target, true)) : isSchema(reference),
      );
    }
    addCombinators(node.rules, keywords, child);
    addUnevaluated(node, keywords, child);
  }

  // A chain of schemas that all apply to one value has to end, or checking that value never would.
  const ending = new Set<Node>();
  const descend = (node: Node, depth: number, lastReference: string): void => {
    if (ending.has(node)) return;
    const [schema, , inPlace] = queue.get(node) as [unknown, Scope, Node[]];
    const place = places.get(schema) ?? lastReference;
    if (depth > MAX_CHAIN)
      refuse(place, `references loop, or chain over ${MAX_CHAIN} deep, without entering a property or an item`);
    for (const next of inPlace) descend(next, depth + 1, place);
    ending.add(node);
  };
  for (const node of queue.keys()) descend(node, 0, '#');
  return root;
}

function keywordsOf(schema: JsonObject, { vocabulary }: Resource): Keywords {
  if (vocabulary === draft07 && schema.$ref !== undefined) return { $ref: schema.$ref };
  return Object.fromEntries(entriesOf(schema).filter(([keyword]) => vocabulary.has(keyword)));
}

/** Stands in for a standard metaschema, which would be larger than the rest of the validator. */
const isSchema = (metaschema: string): Rule =>
  rule(ANY, (value: unknown) => {
    try {
      new Catalog(value, { dialect: standardVocabulary(metaschema) === draft07 ? 'draft-07' : '2020-12' });
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      return fail({ expected: 'a JSON Schema', got: `this fault: ${error.message}`, kinds: subschema[0] });
    }
  });
