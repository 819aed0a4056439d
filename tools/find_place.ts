import { defineTool } from "thinkthread";
import { callOpenMeteo, credit, GEOCODING } from "./lib/weather/open-meteo.js";
import { jsonOf, unexpected } from "./lib/web/service.js";

/** The most that the API gives. Some versions cut the list before they filter it, which hides a small town. */
const MAX_MATCHES = 100;

interface FoundPlace {
  name: string;
  latitude: number;
  longitude: number;
  admin1?: string;
  country?: string;
  country_code?: string;
  timezone?: string;
  population?: number;
}

export default defineTool<{ name: string; country_code?: string; count: number }>({
  name: "find_place",
  onDemand: true,
  description:
    "Find a town, city or postal code, and get the latitude and longitude that get_forecast takes. " +
    "Places share names: choose by region and country, and say which one you chose. It does not know street addresses.",
  input_schema: {
    type: "object",
    properties: {
      name: { type: "string", minLength: 2, maxLength: 200, description: 'Such as "Portland" or "Portland, Maine".' },
      country_code: { type: "string", pattern: "^[A-Za-z]{2}$", description: 'Only this country, such as "US".' },
      count: {
        type: "integer",
        minimum: 1,
        maximum: 20,
        default: 5,
        description: "The most matches to give, 1 to 20.",
      },
    },
    required: ["name"],
  },
  readOnly: true,
  async execute({ name, country_code, count }, context) {
    const countryCode = country_code?.toUpperCase();
    const reply = await callOpenMeteo(GEOCODING, { name: name.trim(), countryCode, count: MAX_MATCHES }, context);
    const body = jsonOf<{ results: FoundPlace[]; generationtime_ms: number; reason: string }>(reply);
    // With no match, `results` is left out and only the timing is sent.
    const results = body.results ?? (body.generationtime_ms === undefined ? undefined : []);
    if (reply.status !== 200 || !Array.isArray(results)) throw await unexpected(GEOCODING, reply, body.reason);
    const places = results.filter((place) => !countryCode || place.country_code === countryCode).slice(0, count);
    if (places.length === 0)
      return "No place matched. Check the spelling, or try the name alone or a larger town nearby.";

    return {
      source: credit("GeoNames place data"),
      places: places.map((place) => ({
        name: place.name,
        region: place.admin1,
        country: place.country,
        latitude: place.latitude,
        longitude: place.longitude,
        timezone: place.timezone,
        population: place.population,
      })),
    };
  },
});
