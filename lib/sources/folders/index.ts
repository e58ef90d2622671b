export { type AtomOptions, addAtoms } from './atoms.ts';
export { type FolderOptions, MissingFolderError, type ServedFolders } from './living.ts';
export { addPrompts } from './prompts.ts';
export { addSkills, type SkillOptions } from './skills.ts';
