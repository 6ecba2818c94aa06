import { NARROW } from '../../layout/table';

let real: Intl.Segmenter | undefined;

/** `Intl.Segmenter` is slow to make and to run, so this leaves it only the text that is not plainly narrow. */
export class Segmenter {
  segment(input: string): Iterable<Intl.SegmentData> & Pick<Intl.Segments, 'containing'> {
    if (NARROW.test(input.replaceAll('\u001b', ''))) {
      const segments = input.split('').map((segment, index) => ({ segment, index, input }));
      return Object.assign(segments, { containing: (index = 0) => segments[index] });
    }
    real ??= new globalThis.Intl.Segmenter();
    return real.segment(input);
  }
}
