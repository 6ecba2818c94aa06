// Ink measures as the views do, and so needs Unicode's tables only for text that is not plainly narrow.
export { widthOf as default } from '../../layout/table';
