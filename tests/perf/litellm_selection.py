"""Prints the median milliseconds of LiteLLM's cost-based selection. It runs in LiteLLM's environment."""

import asyncio
import statistics
import sys
import time

import litellm

litellm.disable_hf_tokenizer_download = True


async def main(count, prompt):
    deployments = [
        {
            "model_name": "any",
            "litellm_params": {
                "model": f"openai/m{n}",
                "api_base": "http://127.0.0.1:9",
                "api_key": "any",
                "input_cost_per_token": (n + 1) / 1e6,
                "output_cost_per_token": (2 * n + 2) / 1e6,
            },
        }
        for n in range(count)
    ]
    router = litellm.Router(deployments, routing_strategy="cost-based-routing")
    messages, times = [{"role": "user", "content": prompt}], []
    for _ in range(600):
        began = time.perf_counter()
        chosen = await router.async_get_available_deployment("any", {}, messages)
        times.append(time.perf_counter() - began)
    assert chosen["litellm_params"]["model"] == "openai/m0"
    print(statistics.median(times[100:]) * 1000)


asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
