"""Well-known packages, by the name that is imported, and what pip calls each."""

_SAME_NAME = """
    aiohttp anyio arrow attrs black boto3 celery cffi click colorama cryptography django docutils fastapi flask
    freezegun h5py httpx hypothesis jinja2 joblib jsonschema keras lxml markdown markupsafe matplotlib mock msgpack
    networkx nltk numba numpy openai openpyxl orjson packaging pandas pendulum plotly polars psutil psycopg2 pyarrow
    pydantic pygame pygments pymongo pytz redis regex requests responses rich scipy seaborn selenium setuptools
    simplejson six sqlalchemy starlette streamlit sympy tabulate tenacity tensorflow toml tomli torch tqdm transformers
    typer typing_extensions ujson urllib3 uvicorn werkzeug xarray
"""
DISTRIBUTIONS = {name: name for name in _SAME_NAME.split()} | {
    "Crypto": "pycryptodome",
    "OpenSSL": "pyOpenSSL",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "jwt": "PyJWT",
    "pkg_resources": "setuptools<81",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "slugify": "python-slugify",
    "yaml": "PyYAML",
    "zmq": "pyzmq",
}
