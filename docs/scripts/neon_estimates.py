"""Estimates the AArch64 kernels' cycles per element without Arm hardware, and prints the table of performance.md.

qemu lists the instructions that a kernel executes on 2048 floats, and llvm-mca schedules them on a model of a core.
It needs Debian's g++-aarch64-linux-gnu, qemu-user and llvm-19.
"""

import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ELEMENTS = 2048
CORES = ["neoverse-n1", "neoverse-v2"]
OPS = [("Swish", "swish", 1), ("Elu", "elu", 1), ("Gelu", "gelu", 1), ("PRelu", "prelu", 2), ("Pow", "pow", 2)]


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def kernel_instructions(program: str) -> dict[int, str]:
    """By address. Branch targets become a label, which llvm-mca does not follow."""
    instructions = {}
    for function in run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", program).split("\n\n"):
        if "4neon7Backend6kernel" in function.partition("\n")[0]:
            for address, text in re.findall(r"^ +(\w+):\t(.*?)(?://.*)?$", function, re.MULTILINE):
                instructions[int(address, 16)] = re.sub(r"\w+ <.*>", "label", text)
    return instructions


def main() -> None:
    print(f"| op | pass | instructions | vector stack accesses | scalar arithmetic | {' | '.join(CORES)} |")
    print("| --- | --- " + "| ---: " * (3 + len(CORES)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/probe"
        for op, header, inputs in OPS:
            flags = ["-std=c++17", "-O2", "-static", f"-I{HERE}/../../include", "-I/usr/include/eigen3"]
            flags += [f"-DOP={op}<float>{{}}", f"-DHEADER=<actmath/{header}.hpp>", f"-DINPUTS={inputs}"]
            run("aarch64-linux-gnu-g++", *flags, f"{HERE}/probe.cpp", "-o", program)
            instructions = kernel_instructions(program)
            for direction, arguments in (("forward", []), ("backward", ["backward"])):
                log = run("qemu-aarch64", "-singlestep", "-d", "exec,nochain", "-D", "/dev/stdout", program, *arguments)
                addresses = [int(address, 16) for address in re.findall(r"\[\w+/(\w+)/", log)]
                trace = "\n".join(instructions[address] for address in addresses if address in instructions)
                counts = [
                    len(re.findall(pattern, trace)) for pattern in (r"\t", r"\tq\d+.*\[sp", r"f(mul|add|madd|div)\ts")
                ]
                for core in CORES:
                    report = run("llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=1", text=trace)
                    counts.append(int(re.findall(r"Total Cycles: +(\d+)", report)[0]))
                print(f"| {op} | {direction} | {' | '.join(f'{count / ELEMENTS:.2f}' for count in counts)} |")


if __name__ == "__main__":
    main()
