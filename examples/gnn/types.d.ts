import type { Input, Resident, Tensor } from 'segdist';

export type Features = Tensor | Resident;

/** A batch of graphs, as in PyG's `Data`. */
export interface Data {
  x: Features;
  edgeIndex: Input;
  edgeAttr: Input;
  batch: Input;
}

/** A model's `state_dict()`, uploaded once. */
export type Weights = Record<string, Resident>;
