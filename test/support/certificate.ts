import { isIP } from 'node:net';
import { generate } from 'selfsigned';

/** A self-signed certificate for a host name or an address, as the files `cert.pem` and `key.pem`. */
export async function certificateFor(host) {
  const altNames = [isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }];
  const { cert, private: key } = await generate([{ name: 'commonName', value: host }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames }],
  });
  return { 'cert.pem': cert, 'key.pem': key };
}
