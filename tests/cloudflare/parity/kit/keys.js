// Keys that were made for these cases and guard nothing.

/** As PKCS #8. */
const PRIVATE = {
  RSA:
    'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCt0+qbkEFCqMFggusAaVjhBrUTtnnk+kF4GTknfVyYiGeo' +
    'IDHVy6r1+KngQlVnMSyCONEUqfwkHrUWmnW3ITkmneQiu+Oy98dwMxiiHDFFKftJB8ip1DxHouQZ8QQxeDGNlC1uhU82KWIl' +
    'bfTP5zargLc0Ptr6aYRv5ubPZntPcsiPbwc/ngjGAS8qZrmem5K36sZSqYMIyEBPNrfnk90DarnsEWtq2NhVUAPcGsafFwp4' +
    'iy3bmhv6lPRwkNciayrQb8uHN7e2xvWUeKaVhpCpl9OrxmyNd3MKmREckf7yPoYu1IXB7qMA2OrVOd2qIzjZzRd3UyQPN4EV' +
    'VEhH1RBvAgMBAAECggEASOzje5EY9+TBgAJcoecQbRN5y0PePqSI6+A1HK6YtrtfNWcQUT/pQNkqN5XMq4azRAyfFrq7t9GU' +
    'Kl/xq7sJ9Xv/Fl1aCR6vcpBVMMmAGCKlM/3Kfwk1ot4hMQrutexVaa61Iq1VzoStEsPfFYvMYUYWVhpalvzGnYWy5mb5q5ns' +
    'qGuH07G9ETJFBF92qEfWjkYBk31LneYtJxCeS73tOGMyZBcilumi58uWnfLPTU2lJhSirKsBUo9EzbGnSu6BcE8PTj+zZ5wx' +
    'eDvBX8UHrekxfK7+kheX4q649tpkEQgEAKGi19O9hHNxA7K2AltmOW0POiQmg6tndfIaV2BTUQKBgQDWmkW65PDZpc5QnkFz' +
    '8+v3NhXE8jXCUEvk6vmJYrf8UseYRuJmYUUhIklsFD+FrGAvLcwzXAzl+9gdqxDzK3bOSSuEm+qSwLAX0hghLVTJaJpyIr9O' +
    'y0abqbt76W54RDfvNXhVEMpA09zswwubMLnTMQ2dYTRdD+QiYIxUysLAcQKBgQDPXA8/oiMwTLAeR5NETOf1d/Kpg5Vlntc2' +
    'ed2l4c2sl5/G4lGziJXrWvJPTvysTDT+Fu2LfE9J3ACWM0tziezW4qYpeZwh5lWTJFl1L+WLniWke28ZPe+9RcY6xWWF20Mi' +
    'R00CSVj1kPrOPndVsjM3RgyZHQCNcrLNJRDfMN1O3wKBgCthhDcDkKxumAYz94c5B7oxdLUbQULGeJEN7uOW0RpwoWhm691G' +
    'THMmOzFd5nlfHxJqb5zyPqk+/7D/o62EW7/XirSD0CdaTD6Eedw7DaipPI9V9tY2wU82QHAMAAjPwX7ZkDmh60CvkzlJNE9q' +
    'yiWnBNmLjMpDLBrG6Zc6ZaQBAoGBAKDfvmDTDNPjG1xSkXmS5P83UQecs6KEilmUUJbqyaPWerpVSaetFwrio01ObY/LC+35' +
    'oc/u4KDf04C0SRxZbGsGqn1RAQX36npe4ByfzUn1pySmMvp1Z/MDGBjunqYsBzin8qIMf7z8/uhV5EWTHFMMwKdlrdEPpJKt' +
    '6BoQkhInAoGAdtHwjWf7hQPwaEoAaRKL5/A8KhWq6Xa1ObuntGS6+SvkwDTCzGCU5pOcabfKb+M6kIoRGRcUwQ3OC+fwrifW' +
    'vp0Nx1pQvOTXnsf4/5SHCM0/ucQwvNXQcuoHOzp3VzN4jSxP2DmuTy5C8j/FEyxeZptW8WTNMhBO+qsoSMQAm+o=',
  'P-256':
    'MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgu56jfQ1Qn4m3Rc66oD5blBjPt5aPhTOxtzIWkZlN5zehRANC' +
    'AAS3kHatLiHY+V1iBMd+k21I5kx/e8GOK2Jwu35ykZxod9I/VlJytvilsJJKGGerw7hy3F/JPtN+66qQbS/kjWje',
  'P-384':
    'MIG2AgEAMBAGByqGSM49AgEGBSuBBAAiBIGeMIGbAgEBBDCEyg7qlHLjYE5e3F9NPuzfR83bmdPlW9Q9Oq1SsvmjM/KETSda' +
    'WM9NuMbHMvsoH1KhZANiAATzr71ze7R8TR8uiu4R7MQvWZIHLSPXEaXVGMszozdq1Pd/uhmquTP2U8+M586Je/XAebOXbxYx' +
    'EpMFcN8Ly0F2iRovpEEeAlDHF9P4//rj/dSSkx6zgoPf99+lYRsTxuY=',
  'P-521':
    'MIHuAgEAMBAGByqGSM49AgEGBSuBBAAjBIHWMIHTAgEBBEIBNLDibP+Jj7e18SxN0zRVYpt9gbxfv8EPgvU5tIT7ZTYlN0Bh' +
    '3E096WV3rKJm/gBBcopLDtc/F6wz6A98eXgkfAKhgYkDgYYABAFiAl9QjsBntoHYDNc+LWRbAeib+5vNIj37F6yxcKHU/TnH' +
    'z0FCkg2sb/Ey/1545/azQUfU3iPVYVU3cL75uFByYwBtW6mG76OEnitb963KvTuZWkiL7rc1TE27aV5aUEhg/QW1B4X303Ti' +
    'rvTy6OT2Cz5IXU9byd1yvxx+O84uCRseYg==',
  Ed25519: 'MC4CAQAwBQYDK2VwBCIEINdhLvcRONsaoiRVDGEo2DpakgWE1ZwLu8fYgy419IDo',
  X25519: 'MC4CAQAwBQYDK2VuBCIEIHiUu8coIZYigxutjoUcc2TSOiEGNBxf+LTZOZJlOWJN',
};

/** What OpenSSL made of the word "message" with those keys and SHA-256, where the result is random. */
const MADE = {
  'P-256': 'm0/FuUXnW2PQcMXbxxKAADLq6UPHPh/rUhyP8yF8FYnlFJXPvnt2hJAWmhrmDn4vqebNgt1eMT2jT5yqV8eFMw==',
  'P-384':
    '3ofMG9oUh192KuwsilkSaU4nU9p45+0M9v+MsEX/6tiwOas+ObIzlFdoi495Nmg7F+QndOTJYzLQ5/HCc6sm5WkVX2AdN9iR' +
    'Bg920vPBoud2hAeGr4nhDf1wzdNv1FsK',
  'P-521':
    'AGz/8lceZeIGsatsVyMcZFwauAmMIwedAoPsGqawY9PRxsf7NcgBNhKcbJCZ1m5HmO2PfzFBXbjw5swrDhzNWLSWAA3+Qd6F' +
    'MxEqMVHiEUIsuO934dXZkG8jyqiPwfXy2+lrCauG0B4/4TKxVRtaDJ/nccHXoWe7NTUpNaO/h7fHfCeb',
  PSS:
    'AWuOlRhoeSnk4pVN8DoBZ8FzfbNTUtsIZJedmzg212kqNaVnGgCZRM3Wnkf2aztxof0ZRlnhbnux9WGBCQEyIVhyyPbnG8di' +
    'bnFE6BOc7k4LTSXoXb/2XjtS9BiQeKirqJpZ9n2lYXysShWkmsYPPdwlxl8jvCrKEEmVBkfPMEHAWTnYRy9C2aFqE0f480p/' +
    '2BlwjM/c3rTNd2ehCBufG7ppPwqdT8FGj8DaDryXap3yfX8lo8aXH9Ij/8NLTmy20F5qIZoOEMaZqcIuUt8Hk+b8806GajBz' +
    'eue0XvazwR9arG3Q1vwVqeaKVLK8voItD6hxYUX5HBJA7rYMsvNmLQ==',
  OAEP:
    'lY/m0aRWdD2q7Ek00b3EbbTbPfvkGTGwzqv6hxiOO1O5DuDzy4kmaslLs4GN0GWS3DCL9jQH9ZbJ/ZBkDPbtcg0p96FPSO1r' +
    'PkOmG5EnzWZrQcQSaYOQ6eS3WC3dCPhrWVmtXkzMpc9dFIe7vbwD8SylHVPSnGwbIaq4jJ3yVOf/ZeNNiZCpmGf0c0uZZT2m' +
    'aSOlKTJuCYzM2MoSSSqwcc/r11u1gPIMMr8vfu9Sxw5YRRRx9NU2i27EbSnvcwTlTeGs+fbWeVezH7kndhx6MTHz2pF+GbU4' +
    'ma17XbXhfXuvtoKKrPOHXPyZOzNVHKIgsb42kL9tLBGLY2t1jA7Z5w==',
};

export const pkcs8 = (family) => Uint8Array.fromBase64(PRIVATE[family]);
export const made = (name) => Uint8Array.fromBase64(MADE[name]);

/** With every usage of each half. */
export async function pairOf(algorithm, privateUsages, publicUsages) {
  const family = algorithm.namedCurve ?? (algorithm.name.startsWith('RSA') ? 'RSA' : algorithm.name);
  const privateKey = await crypto.subtle.importKey('pkcs8', pkcs8(family), algorithm, true, privateUsages);
  const { kty, crv, x, y, n, e } = await crypto.subtle.exportKey('jwk', privateKey);
  const publicKey = await crypto.subtle.importKey(
    'jwk',
    { kty, crv, x, y, n, e },
    algorithm,
    true,
    publicUsages,
  );
  return { privateKey, publicKey };
}
