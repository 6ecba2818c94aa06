// Chalk would look at standard output, even for an error. The screens are only loaded where colour is wanted.
const basic = { level: 1 };

export default { stdout: basic, stderr: basic };
