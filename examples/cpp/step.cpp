// One step of an agent loop: bound a tool's output, then answer the model's call of read_spill.
//
//     cmake -B build && cmake --build build
//     seq 100000 | build/step '^54321$'

#include <iostream>
#include <iterator>
#include <spill.hpp>

int main(int argc, char **argv) try {
    spill::Policy policy;
    policy.max_bytes = 1024;
    spill::Session session = spill::Store("spill.db").session("run-1", policy);

    // The tool's output is our input.
    std::string output(std::istreambuf_iterator<char>(std::cin), {});
    spill::Bounded bounded = session.bound(output, {"bash", "call_1"});
    std::cout << bounded.text << "\n\n";

    // A model would write these arguments, with the locator from the notice. A host passes them on unparsed.
    if (bounded.outcome == SPILL_OUTCOME_SPILLED) {
        std::string pattern = argc > 1 ? argv[1] : "error";
        std::string arguments = R"({"locator": ")" + bounded.locator + R"(", "pattern": ")" + pattern + "\"}";
        std::cout << session.call_tool(arguments).text << '\n';
    }
} catch (const spill::Error &error) {
    std::cerr << "step: " << error.what() << '\n';
    return 1;
}
