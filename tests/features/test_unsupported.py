import subprocess
import sys


def test_the_refusals_need_no_other_feature():
    program = """if True:
        import minidb.features
        from minidb.kernel.errors import SqlError
        from minidb.kernel.parser.parser import parse
        minidb.features.FEATURES = ("unsupported",)
        minidb.features.load_features()
        for sql in "SELECT 1 FROM t GROUP BY CUBE (a)", "CREATE POLICY t", "SELECT 1 UNION SELECT 2", "SELECT 1 cube":
            try:
                print(len(parse(sql)))
            except SqlError as error:
                print(error.state.value)
    """
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert ran.stdout.split() == ["0A000", "0A000", "42601", "1"], ran.stderr
