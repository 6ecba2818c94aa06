import fc from 'fast-check';

// Seeded, so that a failure can be repeated. FC_SEED explores others.
fc.configureGlobal({ seed: Number(process.env.FC_SEED ?? 20_300_107) });
