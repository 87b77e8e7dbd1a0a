/* Just enough of a WebSocket client to talk to Firefox: text, of which it sends less than 64 KiB.
 */
'use strict';

const crypto = require('crypto'), http = require('http');

const LAST = 0x80, TEXT = 1, CLOSE = 8, MASKED = 0x80, LENGTH_16 = 126, LENGTH_64 = 127;

/* A client must mask what it sends, and Firefox takes a mask of zeros for none. */
function frameOf(text) {
    const mask = crypto.randomBytes(4).map(it => it | 1);
    const body = Buffer.from(text).map((byte, at) => byte ^ mask[at % 4]);
    let length = [MASKED | body.length];

    if (body.length >= LENGTH_16)
        length = [MASKED | LENGTH_16, body.length >> 8, body.length & 0xff];
    return Buffer.concat([Buffer.from([LAST | TEXT, ...length]), mask, body]);
}

/* Where the first frame's body starts and ends; or nothing, if it is not all here yet. */
function bodyOf(bytes) {
    const start = {[LENGTH_16]: 4, [LENGTH_64]: 10}[bytes[1]] || 2;

    if (bytes.length < start)
        return undefined;

    const width = Math.min(4, start - 2);
    const end = start + (width ? bytes.readUIntBE(start - width, width) : bytes[1]);

    return bytes.length < end ? undefined : {start, end};
}

function listen(socket, receive) {
    let unread = Buffer.alloc(0), parts = [];

    socket.on('error', () => socket.destroy()); // the browser's exit is what gets reported
    socket.on('data', chunk => {
        unread = Buffer.concat([unread, chunk]);
        for (let body; (body = bodyOf(unread)); unread = unread.subarray(body.end)) {
            if (unread[0] & CLOSE)
                continue;
            parts.push(unread.subarray(body.start, body.end));
            if (unread[0] & LAST) {
                receive(Buffer.concat(parts).toString());
                parts = [];
            }
        }
    });
}

/* Resolves to a function that sends a text. */
function connect(url, receive) {
    const headers = {
        'Connection': 'Upgrade',
        'Upgrade': 'websocket',
        'Sec-WebSocket-Version': 13,
        'Sec-WebSocket-Key': crypto.randomBytes(16).toString('base64')
    };

    return new Promise((resolve, reject) => {
        const request = http.get(url.replace('ws:', 'http:'), {headers});

        request.on('error', reject);
        request.on('response', it => reject(new Error(`${url} answers ${it.statusCode}`)));
        request.on('upgrade', (response, socket) => {
            listen(socket.setNoDelay(), receive);
            resolve(text => socket.write(frameOf(text)));
        });
    });
}

module.exports = connect;
