// Stands in for the modules of Ink that the screens do without: its developer tools, and `is-in-ci`, which takes even
// an empty CI for yes, so that nothing would be drawn. The screens are never loaded in CI.
export default false;
