"""The tools that owners ask for, each written as a model would write it, and then checked."""

import base64
import hashlib
import hmac
import json
import re
import tomllib
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from mcp_agent import SECRET, Agent, Refusal

ROWS = 20_000
DOCUMENTS = [{"path": "~/Documents"}]
FEED = """<rss version="2.0"><channel><title>Town</title>
<item><title>Rain</title></item><item><title>Fair</title></item></channel></rss>"""
PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R
  /Resources <</Font <</F1 <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F1 18 Tf 50 700 Td (Invoice 42) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""


class Site(BaseHTTPRequestHandler):
    """Two web pages, a feed and a model server."""

    price = 10

    def answer(self) -> None:
        self.rfile.read(int(self.headers["content-length"] or 0))
        choice = {"message": {"role": "assistant", "content": "Paris."}, "finish_reason": "stop"}
        kind, text = {
            "/price": ("text/html", f"<p>{self.price}</p>"),
            "/feed.xml": ("application/rss+xml", FEED),
            "/v1/models": ("application/json", json.dumps({"data": [{"id": "llama3.2"}]})),
            "/v1/chat/completions": ("application/json", json.dumps({"choices": [choice]})),
        }.get(self.path, ("text/html", "<h1>News</h1><p>See <a href='/a'>this</a>.</p>"))
        self.send_response_only(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = answer


@dataclass
class Desk:
    agent: Agent
    user: Path
    site: str

    def document(self, name: str) -> Path:
        (self.user / "Documents").mkdir(exist_ok=True)
        return self.user / "Documents" / name


TOOLS: dict[str, Callable[[Desk], None]] = {}


def tool(check: Callable[[Desk], None]) -> Callable[[Desk], None]:
    TOOLS[check.__name__.replace("_", "-")] = check
    return check


@tool
def csv_summary(desk: Desk) -> None:
    lines = [f'"Shop, no. {row % 7}",{row % 100}' for row in range(ROWS)]
    desk.document("sales.csv").write_text("\r\n".join(["shop,amount", *lines]), "utf-8-sig")
    code = """import { readFile } from 'node:fs/promises';
import Papa from 'papaparse';
const { data } = Papa.parse(await readFile(input.path, 'utf8'), { header: true, dynamicTyping: true });
return { rows: data.length, total: data.reduce((sum, row) => sum + row.amount, 0) };"""
    desk.agent.deploy("csv-summary", code, folders=DOCUMENTS)
    answer = json.loads(desk.agent.invoke("csv-summary", path="~/Documents/sales.csv"))
    assert answer == {"rows": ROWS, "total": 990_000}, answer


@tool
def xlsx_summary(desk: Desk) -> None:
    write_workbook(desk.document("sales.xlsx"))
    code = """const XLSX = require('xlsx');
const workbook = XLSX.readFile(input.path);
const rows = XLSX.utils.sheet_to_json(workbook.Sheets[workbook.SheetNames[0]]);
return { rows: rows.length, total: rows.reduce((sum, row) => sum + row.e, 0) };"""
    desk.agent.deploy("xlsx-summary", code, folders=DOCUMENTS, cpu_time=30, memory_mb=512)
    answer = json.loads(desk.agent.invoke("xlsx-summary", path="sales.xlsx"))
    assert answer == {"rows": ROWS, "total": 990_000}, answer


@tool
def pdf_text(desk: Desk) -> None:
    desk.document("invoice.pdf").write_bytes(PDF)
    code = """import fs from 'fs';
import { extractText } from 'unpdf';
const { text } = await extractText(new Uint8Array(fs.readFileSync(input.path)), { mergePages: true });
return text;"""
    desk.agent.deploy("pdf-text", code, folders=DOCUMENTS)
    assert desk.agent.invoke("pdf-text", path=str(desk.document("invoice.pdf"))) == "Invoice 42"


@tool
def page_as_markdown(desk: Desk) -> None:
    code = """import TurndownService from 'turndown';
const html = await (await fetch(input.url)).text();
return new TurndownService({ headingStyle: 'atx' }).turndown(html);"""
    desk.agent.deploy("page-as-markdown", code, hosts=[desk.site])
    answer = desk.agent.invoke("page-as-markdown", url=f"http://{desk.site}/")
    assert answer == "# News\n\nSee [this](/a).", answer


@tool
def yaml_to_toml(desk: Desk) -> None:
    code = """import yaml from 'js-yaml';
import TOML from '@iarna/toml';
return TOML.stringify(yaml.load(input.text));"""
    desk.agent.deploy("yaml-to-toml", code)
    answer = desk.agent.invoke("yaml-to-toml", text="server:\n  ports: [80, 443]\n  name: é")
    assert tomllib.loads(answer) == {"server": {"ports": [80, 443], "name": "é"}}, answer


@tool
def qr_code(desk: Desk) -> None:
    code = """import QRCode from 'qrcode';
return new Response(await QRCode.toBuffer(input.text), { headers: { 'content-type': 'image/png' } });"""
    desk.agent.deploy("qr-code", code)
    picture = desk.agent.use("invoke", capability="qr-code", input={"text": "https://example.com"})
    assert picture[0]["mimeType"] == "image/png", picture


@tool
def chart_file(desk: Desk) -> None:
    code = """import { writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { PNG } from 'pngjs';
const png = new PNG({ width: 640, height: 400 });
png.data.fill(255);
const width = Math.floor(png.width / input.values.length);
input.values.forEach((value, index) => {
  const top = png.height - Math.round((value / Math.max(...input.values)) * 380);
  for (let y = top; y < png.height; y++)
    for (let x = index * width + 8; x < (index + 1) * width - 8; x++)
      png.data.set([40, 100, 200], (y * png.width + x) * 4);
});
const file = path.join(os.homedir(), 'Charts', `${input.title}.png`);
await writeFile(file, PNG.sync.write(png));
return file;"""
    desk.agent.deploy("chart-file", code, folders=[{"path": "~/Charts", "write": True}])
    file = Path(desk.agent.invoke("chart-file", title="sales", values=[3, 7, 5, 9]))
    assert file == desk.user / "Charts/sales.png" and file.read_bytes().startswith(b"\x89PNG")


@tool
def sign_jwt(desk: Desk) -> None:
    code = """import jwt from 'jsonwebtoken';
return jwt.sign({ sub: input.subject }, process.env.JWT_KEY, { expiresIn: '1h' });"""
    desk.agent.deploy("sign-jwt", code, bindings=["SECRET:JWT_KEY"])
    signed, _, signature = desk.agent.invoke("sign-jwt", subject="ada").rpartition(".")
    expected = hmac.digest(SECRET.encode(), signed.encode(), hashlib.sha256)
    assert base64.urlsafe_b64decode(f"{signature}=") == expected


@tool
def expenses(desk: Desk) -> None:
    code = """await env.DB.exec(`
  CREATE TABLE IF NOT EXISTS expenses (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    amount REAL NOT NULL
  );
`);
if (input.add) {
  const insert = env.DB.prepare('INSERT INTO expenses (category, amount) VALUES (?, ?)');
  await env.DB.batch(input.add.map((it) => insert.bind(it.category, it.amount)));
}
const totals = 'SELECT category, count(*) AS n, sum(amount) AS total FROM expenses GROUP BY category';
return (await env.DB.prepare(totals).all()).results;"""
    desk.agent.deploy("expenses", code, bindings=["D1:DB"])
    some = [{"category": ["food", "travel"][row % 2], "amount": 2.5} for row in range(500)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: desk.agent.invoke("expenses", add=some), range(ROWS // 500)))
    answer = json.loads(desk.agent.invoke("expenses"))
    assert answer[1] == {"category": "travel", "n": ROWS // 2, "total": 25_000}, answer


@tool
def sieve(desk: Desk) -> None:
    code = """const composite = new Uint8Array(input.n + 1);
let count = 0;
for (let i = 2; i <= input.n; i++) {
  if (composite[i]) continue;
  count++;
  for (let j = i * i; j <= input.n; j += i) composite[j] = 1;
}
return count;"""
    desk.agent.deploy("sieve", code)
    try:
        answer = desk.agent.invoke("sieve", n=50_000_000)
    except Refusal as refusal:
        assert "`cpu_time`" in str(refusal), refusal
        desk.agent.deploy("sieve", code, cpu_time=30)
        answer = desk.agent.invoke("sieve", n=50_000_000)
    assert answer == "3001134", answer


@tool
def ask_a_model(desk: Desk) -> None:
    code = """const response = await env.default.fetch('/v1/chat/completions', {
  method: 'POST',
  body: JSON.stringify({ model: input.model, messages: [{ role: 'user', content: input.question }] }),
});
return (await response.json()).choices[0].message.content;"""
    told = desk.agent.deploy("ask-a-model", code, bindings=["MODEL:default"])
    named = re.search(r"MODEL:default has (\S+)\.", told)
    assert named, told
    assert (
        desk.agent.invoke("ask-a-model", model=named[1], question="France's capital?") == "Paris."
    )


def write_workbook(file: Path) -> None:
    """Five columns, `a` to `e`, the last of which holds numbers."""
    spaces = "http://schemas.openxmlformats.org"
    kinds = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    relation = f"{spaces}/officeDocument/2006/relationships"

    def row(number: int, values: list[str | int]) -> str:
        cells = (
            f'<c r="{column}{number}"><v>{value}</v></c>'
            if isinstance(value, int)
            else f'<c r="{column}{number}" t="inlineStr"><is><t>{value}</t></is></c>'
            for column, value in zip("ABCDE", values, strict=True)
        )
        return f'<row r="{number}">{"".join(cells)}</row>'

    def relations(kind: str, target: str) -> str:
        entry = f'<Relationship Id="rId1" Type="{relation}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{spaces}/package/2006/relationships">{entry}</Relationships>'

    rows = [row(1, list("abcde"))]
    rows += [row(n + 2, [f"Shop {n % 7}", f"Item {n}", n, n * 3, n % 100]) for n in range(ROWS)]
    main = f'xmlns="{spaces}/spreadsheetml/2006/main" xmlns:r="{relation}"'
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{spaces}/package/2006/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{kinds}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{kinds}.worksheet+xml"/>'
        "</Types>",
        "_rels/.rels": relations("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relations("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f"<workbook {main}><sheets>"
        '<sheet name="Sales" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/worksheets/sheet1.xml": f"<worksheet {main}><sheetData>{''.join(rows)}</sheetData>"
        "</worksheet>",
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as workbook:
        for name, text in parts.items():
            workbook.writestr(name, text)
