import { defineTool } from "thinkthread";
import { callOpenMeteo, conditionsOf, credit, FORECAST } from "./lib/weather/open-meteo.js";
import { jsonOf, unexpected } from "./lib/web/service.js";

const UNITS = {
  metric: {
    query: { temperature_unit: "celsius", wind_speed_unit: "kmh", precipitation_unit: "mm" },
    labels: { temperature: "°C", wind: "km/h", precipitation: "mm" },
  },
  imperial: {
    query: { temperature_unit: "fahrenheit", wind_speed_unit: "mph", precipitation_unit: "inch" },
    labels: { temperature: "°F", wind: "mph", precipitation: "in" },
  },
};

const CURRENT = [
  "weather_code",
  "temperature_2m",
  "apparent_temperature",
  "relative_humidity_2m",
  "wind_speed_10m",
] as const;
const DAILY = [
  "weather_code",
  "temperature_2m_max",
  "temperature_2m_min",
  "precipitation_sum",
  "precipitation_probability_max",
  "wind_speed_10m_max",
] as const;

interface Forecast {
  latitude: number;
  longitude: number;
  timezone: string;
  current: { time: string } & Record<(typeof CURRENT)[number], number | null>;
  daily: { time: string[] } & Partial<Record<(typeof DAILY)[number], (number | null)[]>>;
  /** Sent alone with an error. */
  reason: string;
}

const weekdayOf = (date: string) => new Date(date).toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });

export default defineTool<{ latitude: number; longitude: number; days: number; units: keyof typeof UNITS }>({
  name: "get_forecast",
  onDemand: true,
  description:
    "Current weather and a daily forecast of 1 to 7 days, from Open-Meteo. Use find_place first if you only have a " +
    "name. Dates and times are local to the place, and null means that there is no data. Credit Open-Meteo.com in your answer.",
  input_schema: {
    type: "object",
    properties: {
      latitude: { type: "number", minimum: -90, maximum: 90, description: "-90 to 90; south is negative." },
      longitude: { type: "number", minimum: -180, maximum: 180, description: "-180 to 180; west is negative." },
      days: { type: "integer", minimum: 1, maximum: 7, default: 3, description: "1 to 7, counting today." },
      units: { type: "string", enum: Object.keys(UNITS), default: "metric" },
    },
    required: ["latitude", "longitude"],
  },
  readOnly: true,
  async execute({ latitude, longitude, days, units }, context) {
    const query = { latitude, longitude, forecast_days: days, timezone: "auto", ...UNITS[units].query };
    const reply = await callOpenMeteo(FORECAST, { ...query, current: CURRENT.join(), daily: DAILY.join() }, context);
    const { current, daily, ...forecast } = jsonOf<Forecast>(reply);
    if (reply.status !== 200 || !current || !daily?.time?.length)
      throw await unexpected(FORECAST, reply, forecast.reason);

    return {
      source: credit("Weather data"),
      // The centre of the weather model's cell, which may be a few kilometres from the point asked for.
      latitude: forecast.latitude,
      longitude: forecast.longitude,
      timezone: forecast.timezone,
      units: UNITS[units].labels,
      current: {
        time: current.time,
        conditions: conditionsOf(current.weather_code),
        temperature: current.temperature_2m,
        feels_like: current.apparent_temperature,
        humidity_percent: current.relative_humidity_2m,
        wind: current.wind_speed_10m,
      },
      daily: daily.time.map((date, day) => ({
        date,
        weekday: weekdayOf(date),
        conditions: conditionsOf(daily.weather_code?.[day]),
        high: daily.temperature_2m_max?.[day],
        low: daily.temperature_2m_min?.[day],
        precipitation: daily.precipitation_sum?.[day],
        precipitation_chance_percent: daily.precipitation_probability_max?.[day],
        max_wind: daily.wind_speed_10m_max?.[day],
      })),
    };
  },
});
