import sanitizeHtml from 'sanitize-html';

return {
  html: sanitizeHtml('<p onclick="x()">Hi <script>alert(1)</script><a href="javascript:x">there</a></p>'),
};
