import CryptoJS from 'crypto-js';

const sealed = CryptoJS.AES.encrypt('my message', 'secret key 123').toString();
return {
  text: CryptoJS.AES.decrypt(sealed, 'secret key 123').toString(CryptoJS.enc.Utf8),
  hash: CryptoJS.SHA256('Message').toString(),
};
