// For the modules that the screens do without.
export default false;
